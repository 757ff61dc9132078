// Which plots of the sensors the report has. timeline.js draws them, on the frames' time axis.
import { several, wholeView } from "./state.js";

// Each line is [name in the view, legend].
const KINDS = [
  { id: "load", title: "Load", unit: "%", lines: [["busiest_thread", "busiest thread"], ["cpu_percent", "all cores"],
    ["gpu_percent", "GPU"], ["app_gpu_percent", "GPU, by the app"]] },
  { id: "power", title: "Power", unit: "W", lines: [["cpu_watts", "CPU"], ["gpu_watts", "GPU"],
    ["socket_watts", "whole chip"], ["battery_watts", "from the battery"]] },
  { id: "clock", title: "Clocks", unit: "MHz", lines: [["cpu_mhz", "CPU"], ["gpu_mhz", "GPU"], ["vram_mhz", "video memory"]] },
  { id: "heat", title: "Temperature", unit: "°C", lines: [["cpu_celsius", "CPU"], ["gpu_celsius", "GPU"]] },
  { id: "limit", title: "Clocks held down (1 is yes)", unit: "", lines: [["cpu_heat_limit", "CPU, by heat"],
    ["gpu_heat_limit", "GPU, by heat"], ["gpu_power_limit", "GPU, by power"]] },
  { id: "memory", title: "Memory in use", unit: "MiB", lines: [["ram_mib", "all"], ["app_ram_mib", "the app's"],
    ["vram_mib", "video"], ["app_vram_mib", "the app's video"]] },
  { id: "battery", title: "Battery", unit: "%", lines: [["battery_percent", "charge"]] },
];

const isWorthDrawing = ([line]) => wholeView.runs.some((run) => run.lines[line].some((value, i) => i % 2 && value > 0));

// Several runs need the colours for themselves, so each sensor then has a plot of its own.
function plotsOf({ id, title, unit, lines }) {
  const plot = (name, words, own) => ({
    id: `${name}-plot`, title: [words, unit].filter(Boolean).join(", "), unit, isSensor: true, digits: 0, height: 130, lines: own,
  });
  const drawn = lines.map(([line, legend], i) => [line, legend, `run${i}`]).filter(isWorthDrawing);

  if (several) return drawn.map((line) => plot(line[0], `${title}: ${line[1]}`, [line]));
  return drawn.length ? [plot(id, title, drawn)] : [];
}

export const sensorPlots = () => KINDS.flatMap(plotsOf);

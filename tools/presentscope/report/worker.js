// Runs the command's own analysis, compiled to WebAssembly, beside the page's thread.

function decode(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const join = (pieces) => new Blob(pieces.map(decode));

async function start({ code, pack }) {
  // The module only calls the system to say that an allocation failed.
  const system = new Proxy({}, { get: () => () => { throw new Error("there is not enough memory"); } });
  const module = await WebAssembly.compile(await join(code).arrayBuffer());
  const { exports } = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: system });
  const inflated = join(pack).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());

  exports._initialize();
  const address = exports.room_for_pack(bytes.length) >>> 0;
  new Uint8Array(exports.memory.buffer).set(bytes, address);
  return exports;
}

let started;

onmessage = async ({ data: { setUp, name, values } }) => {
  try {
    started ??= start(setUp);
    const engine = await started, address = engine[name](...values) >>> 0;
    const bytes = new Uint8Array(engine.memory.buffer, address);
    postMessage({ answer: JSON.parse(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)))) });
  } catch (error) {
    postMessage({ error: error.message });
  }
};

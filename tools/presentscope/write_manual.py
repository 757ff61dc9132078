"""Prints the man page, made from the command's own --help so that the two cannot differ."""
import re
import subprocess
import sys

CLOSING = r""".SH ENVIRONMENT
.TP
.B PRESENTSCOPE=1
Turns the layer on for an app that is not started by \fBpresentscope run\fR.
The variables listed under \fBrun\fR are its settings.
.TP
.B PRESENTSCOPE_DISABLE=1
Keeps the layer off.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
Logs go to \fB$PRESENTSCOPE_DIR\fR, else \fI$XDG_STATE_HOME/presentscope\fR,
else \fI~/.local/state/presentscope\fR.
.SH EXIT STATUS
0 when all is well, 1 when a budget or comparison failed or \fBdoctor\fR found a problem,
2 for bad usage or input, 3 when a gate could not decide.
\fBrun\fR returns the app's status."""


def output_of(*arguments: str) -> str:
    return subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.PIPE,
                          encoding="utf-8").stdout


def roff(text: str) -> str:
    escaped = " ".join(text.split()).replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + escaped.replace("'", r"\(aq")


def print_command(name: str) -> None:
    usage, description, options, examples = output_of(name, "--help").split("\n\n")
    print(f".SS {name}\n.B {roff(usage.removeprefix('Usage:'))}\n.PP\n{roff(description)}")
    for option in re.split(r"\n(?=  -)", options)[1:]:
        label, text = re.split(r"\s{2,}", option.strip(), maxsplit=1)
        print(f".TP\n.B {roff(label)}\n{roff(text)}")
    for example in examples.splitlines()[1:]:
        print(f".IP $ 2\n{roff(example)}")


def main() -> None:
    _, purpose, commands, *_ = output_of("--help").split("\n\n")
    # From groff 1.23 on, each paragraph takes its adjustment from the string AD.
    print(f'.TH PRESENTSCOPE 1 "" "{output_of("--version").strip()}"\n.nh\n.ad l\n.ds AD l')
    print(".SH NAME\npresentscope \\- tell when each frame of a Vulkan app reached the screen")
    print(".SH SYNOPSIS\n.B presentscope\n.IR COMMAND \" [\" OPTION \"...] [\" ARGUMENT ...]")
    print(f".SH DESCRIPTION\n{roff(purpose)}")
    print("An implicit Vulkan layer writes a log, and these commands turn it into answers.")
    print(".SH COMMANDS")
    for line in commands.splitlines()[1:]:
        print_command(line.split()[0])
    print(CLOSING)


if __name__ == "__main__":
    main()

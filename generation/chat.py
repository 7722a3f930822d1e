"""A conversation with the model in a terminal."""

from contextlib import suppress

from generation.responder import Responder


def converse(responder: Responder) -> None:
    print("Type a turn. An empty line starts afresh, and Ctrl-D ends.")
    turns: list[str] = []
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if not (said := input("you>   ").strip()):
                turns.clear()
                continue
            reply = responder.reply([*turns, said])
            turns += [said, reply.text]
            print(f"model> {reply.text}")
            print(f"       expects: {reply.future}  (w1 {reply.w1:.2f}, w2 {reply.w2:.2f})")
    print()

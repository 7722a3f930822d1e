"""Text to BART's tokens and back, with the limits on length."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tokenizers import Tokenizer

from generation.bart.packing import Ids


@dataclass(frozen=True)
class Format:
    bos: int
    eos: int
    start: int  # the decoder's first input
    never: list[int]  # special tokens that no reply contains
    max_history_tokens: int
    max_turn_tokens: int
    shortlist: list[int] = field(default_factory=list)  # the tokens that a reply is likely to need


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, form: Format) -> None:
        self.tokenizer, self.form = tokenizer, form
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a `</s>` that someone typed stays text

    def turns(self, texts: Sequence[str]) -> list[Ids]:
        return [ids[: self.form.max_turn_tokens] for ids in self._encode(texts)]

    def histories(self, contexts: Sequence[Sequence[str]]) -> list[Ids]:
        """`<s> turn </s> turn </s>`. Too long a history loses its oldest text."""
        encoded = iter(self._encode([turn for context in contexts for turn in context]))
        joined = ([i for _ in turns for i in (*next(encoded), self.form.eos)] for turns in contexts)
        return [[self.form.bos, *ids[1 - self.form.max_history_tokens :]] for ids in joined]

    def text(self, ids: Ids) -> str:
        """In the corpus's own spacing, on which the paper's BLEU depends."""
        return self.tokenizer.decode(list(ids)).strip()

    def shortlisted(self, texts: Sequence[str], common: int = 4000) -> Vocabulary:
        """Keep the tokens of `texts`, and the first `common`: BART numbers them by frequency."""
        form, size = self.form, self.tokenizer.get_vocab_size()
        kept = {form.bos, form.eos, *range(min(common, size))}.union(*self._encode(texts))
        return Vocabulary(self.tokenizer, replace(form, shortlist=sorted(kept)))

    def spellings(self, history: Ids) -> set[int]:
        """The tokens with which a reply can repeat any word of it, as first word or later."""
        words = self.text(history).split()
        return set(history).union(*self._encode([*words, " " + " ".join(words)]))

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        encodings = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

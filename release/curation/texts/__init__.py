"""Code and prose as tokens that ignore comments, layout and the choice of names.

Patterns do this far faster than a parser, and also on code that does not parse. A name that they miss is
taken for a library's, so the error is a copy that goes unnoticed and not a false one.
"""

from release.curation.texts.reading import code_tokens, computation_tokens, prose_tokens
from release.curation.texts.tokens import Tokens

__all__ = ["Tokens", "code_tokens", "computation_tokens", "prose_tokens"]

"""What one call has cost so far, from whichever figures its agent gives."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.adapters.agents.acp.programs import Counted, Program
from orchestrator.adapters.agents.child import CHARACTERS_A_PRICING
from orchestrator.adapters.prices import CHARACTERS_A_TOKEN, Tokens, price, reported_usd

# A cached token costs a tenth of a fresh one, so no honest correction is greater.
_GREATEST_CORRECTION = 10


class AcpUsage:
    """Most agents count only when their turn ends, which is too late to hold a limit. So the
    requests since the last count are guessed at, as if nothing were cached."""

    def __init__(self, program: Program, model: str | None, correction: float = 1) -> None:
        """Each guess is multiplied by `correction`, which the agent's last call has measured."""
        self.model = model
        self.reported_usd: float | None = None
        """The agent's own figure."""
        self._program = program
        self._correction = correction
        self._counted_usd = 0.0
        self._counts_as_it_works = False
        self._context_characters = program.own_prompt_tokens * CHARACTERS_A_TOKEN
        self._unpriced_characters = 0
        self._by_context_usd = self._by_length_usd = self._output_usd = 0.0
        self._replaced_guesses_usd = 0.0

    @property
    def usd(self) -> float:
        return self._known_usd + self._guess_usd * self._correction

    @property
    def correction(self) -> float:
        """By what the guesses were off, which is mostly the share of cached tokens."""
        if not (self._known_usd and self._replaced_guesses_usd):
            return self._correction
        ratio = self._known_usd / self._replaced_guesses_usd
        return min(max(ratio, 1 / _GREATEST_CORRECTION), _GREATEST_CORRECTION)

    @property
    def _known_usd(self) -> float:
        return self.reported_usd or self._counted_usd

    @property
    def _guess_usd(self) -> float:
        return (self._by_context_usd or self._by_length_usd) + self._output_usd

    def read(self, characters: int) -> None:
        """A prompt or a tool's result, which is part of every later request."""
        self._context_characters += characters

    def wrote(self, characters: int) -> None:
        self._context_characters += characters
        self._unpriced_characters += characters
        if self._unpriced_characters >= CHARACTERS_A_PRICING:
            tokens = Tokens(output=self._unpriced_characters // CHARACTERS_A_TOKEN)
            self._output_usd += self._price(tokens)
            self._unpriced_characters = 0

    def asked_its_model(self) -> None:
        """Its text or a tool's call shows that it did."""
        if not (self._counts_as_it_works or self._by_context_usd):
            tokens = Tokens(fresh=self._context_characters // CHARACTERS_A_TOKEN)
            self._by_length_usd += self._price(tokens)

    def has_context_of(self, tokens: int) -> None:
        """Those that tell the size of their context do so once for each request."""
        self._by_context_usd += self._price(Tokens(fresh=tokens))

    def cost(self, amount: float) -> None:
        """All so far. A zero says only that the agent has no price for its model."""
        if usd := reported_usd(amount):
            self.reported_usd = usd
            self._drop_guess()

    def used_in_a_request(self, tokens: Tokens, model: str | None = None) -> None:
        if tokens:
            self._count_as_it_works(self._counted_usd + self._price(tokens, model))

    def used_so_far(self, tokens: Tokens) -> None:
        if tokens:
            self._count_as_it_works(self._price_of_many(tokens, None))

    def used_in_the_turn(self, tokens: Tokens, models: Sequence[str]) -> None:
        """`models` are those that it says it used."""
        counted = self._program.result_counts
        if tokens and counted is not Counted.LAST_REQUEST and not self._counts_as_it_works:
            named = [model for model in models if model not in self._program.priced_as]
            prices = (self._price_of_many(tokens, model) for model in named)
            usd = max(prices, default=self._price_of_many(tokens, None))
            self._counted_usd = usd + (self._counted_usd if counted is Counted.TURN else 0)
            self._drop_guess()

    def was_turned_away(self) -> None:
        """Its model answered nothing, so the requests that were guessed at were free."""
        self._by_context_usd = self._by_length_usd = self._output_usd = 0.0

    def _count_as_it_works(self, usd: float) -> None:
        self._counted_usd, self._counts_as_it_works = usd, True
        self._drop_guess()

    def _drop_guess(self) -> None:
        self._replaced_guesses_usd += self._guess_usd
        self._by_context_usd = self._by_length_usd = self._output_usd = 0.0
        self._unpriced_characters = 0

    def _price_of_many(self, tokens: Tokens, model: str | None) -> float:
        """As one request, the sum of many would be charged the higher rate of a long one."""
        return sum(
            count * self._price(replace(Tokens(), **{kind: 1000}), model) / 1000
            for kind, count in vars(tokens).items()
            if count
        )

    def _price(self, tokens: Tokens, model: str | None = None) -> float:
        name = model or self.model
        return price(tokens, name and self._program.priced_as.get(name, name))

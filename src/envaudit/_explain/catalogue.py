"""Gathers the known messages, and which causes can lead to each, from what the causes declare."""

from functools import cache

from envaudit._diagnosis import messages
from envaudit._diagnosis.causes.java.errors import JAVA_MESSAGES
from envaudit._diagnosis.registry import cause_types
from envaudit._diagnosis.traits import Effect, Message


@cache
def all_messages() -> list[Message]:
    """The most precise first."""
    declared = (message for cause in cause_types().values() for message in (*cause.can_explain, *cause.proven_by))
    return sorted(dict.fromkeys([*messages.SHARED, *JAVA_MESSAGES, *declared]), key=lambda message: message.precision)


@cache
def causes_of(message: Message) -> frozenset[str]:
    """The ids of the rules whose findings can explain the message."""
    return frozenset(
        cause.id
        for cause in cause_types().values()
        if cause.effect in message.effects or message in (*cause.can_explain, *cause.proven_by)
    )


@cache
def explaining_rules() -> frozenset[str]:
    return frozenset().union(*map(causes_of, all_messages()))


def cause_proven_by(message: Message) -> str | None:
    if message.is_a_cause:
        return message.id
    return next((cause.id for cause in cause_types().values() if message in cause.proven_by), None)


def effect_of(rule_id: str) -> Effect:
    """A rule that reports no cause, such as an organisation's policy, predicts no failure."""
    cause = cause_types().get(rule_id)
    return cause.effect if cause else Effect.NONE

"""When a score was given to the answer that its item has now."""


def has_answer(revision: str, latest: str = "r") -> str:
    """Write the condition that a revision has the answer of `latest`: it was kept since, or has come back."""
    came_back = f"{latest}.same_answer_as = answer_at({latest}.item_id, {revision})"
    return f"({revision} >= {latest}.answer_since OR {latest}.same_answer_as IS NOT NULL AND {came_back})"

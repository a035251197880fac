# judgeforge apply examples/lab.yaml
metrics:
  - name: correct
    type: boolean
    requires_reference: true
    judge_instructions: True if the output gives the fact in the reference and does not contradict it.
    explanation: Whether the answer has the right fact.
rubrics:
  - name: support
    metrics: [{metric: correct, weight: 2, floor: 1}, {metric: relevance, weight: 1, floor: 3}]
judges:
  # Needs no model. A model judge: {name: local, provider: ollama, model: THE_MODEL}
  - {name: words, provider: contains}

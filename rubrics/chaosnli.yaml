# ChaosNLI's SNLI and MNLI items. Topic embeddings cannot judge entailment, so `local` means the NLI judge.
domain: Pairs of sentences, a premise and a hypothesis, to be labelled by how the second follows from the first.
local: nli
classes:
  entailment:
    description: the hypothesis must be true if the premise is
    nli: {premise: "{premise}", hypothesis: "{hypothesis}", outcome: entailment}
  neutral:
    description: the premise leaves open whether the hypothesis is true
    nli: {premise: "{premise}", hypothesis: "{hypothesis}", outcome: neutral}
  contradiction:
    description: the hypothesis cannot be true if the premise is
    nli: {premise: "{premise}", hypothesis: "{hypothesis}", outcome: contradiction}

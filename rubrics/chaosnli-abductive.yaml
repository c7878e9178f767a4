# ChaosNLI's abductive items.
domain: The start (obs1) and end (obs2) of a story, with two guesses (hyp1, hyp2) at what happened between.
local: nli
classes:
  hyp1:
    description: the first guess plausibly explains the ending
    nli: {premise: "{obs1} {obs2}", hypothesis: "{hyp1}"}
  hyp2:
    description: the second guess plausibly explains the ending
    nli: {premise: "{obs1} {obs2}", hypothesis: "{hyp2}"}

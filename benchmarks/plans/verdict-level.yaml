# False verdicts of gain. Fewer trees and repeats than a study's default make 400 trials a scenario affordable.
title: The verdict where tailoring cannot help
scenarios:
  - survival-half-benefit
  - survival-null
  - survival-constant
  - continuous-null
  - binary-null
  - continuous-three-arms-null
sizes: 500
replicates: 400
rules: {Tuned: {rule: mild-tuned, settings: {trees: 100}}}
verdict: true
validation: {repeats: 3}
test_patients: 4000
output: ../out/verdict-level

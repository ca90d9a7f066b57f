# The horizon of paper-3 is unsupported for 44% of its patients, so its verdict should be not-estimable.
title: The verdict in the MiLD paper's scenarios
scenarios: [paper-1, paper-2, paper-3]
sizes: 1000
replicates: 50
rules: {Tuned: {rule: mild-tuned, settings: {trees: 100}}}
verdict: true
validation: {repeats: 6}
test_patients: 4000
output: ../out/verdict-power

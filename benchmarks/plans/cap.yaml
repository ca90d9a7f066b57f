title: A cap, where treatment helps everyone alike
scenarios: continuous-even-benefit
sizes: 500
replicates: 400
rules: {Capped: {rule: mild-tuned, settings: {trees: 100, max_share: 0.3}}}
verdict: true
validation: {repeats: 3}
test_patients: 4000
output: ../out/cap

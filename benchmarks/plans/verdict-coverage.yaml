title: Coverage of the interval for the gain
scenarios: [survival-mostly-better, survival-dropout, continuous-stepped, binary-unequal]
sizes: 500
replicates: 150
rules: {Tuned: {rule: mild-tuned, settings: {trees: 100}}}
verdict: true
validation: {repeats: 6}
test_patients: 4000
output: ../out/verdict-coverage

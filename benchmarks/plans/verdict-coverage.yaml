title: Coverage of the interval for the gain
scenarios: [survival-mostly-better, survival-dropout, continuous-stepped, binary-unequal]
sizes: 500
replicates: 150
verdict: true
output: ../out/verdict-coverage

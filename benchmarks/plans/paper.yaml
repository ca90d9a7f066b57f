# Section 4 of the MiLD paper: its six scenarios, three sizes and six methods.
title: The MiLD paper's simulation study
scenarios: [paper]
sizes: [250, 500, 1000]
replicates: 500
rules:
  MiLD-V, b = 0.1: {rule: mild-v, settings: {robustness: 0.1}}
  MiLD-V, b = 0: {rule: mild-v, settings: {robustness: 0}}
  MiLD-P, b = 0.1: {rule: mild-p, settings: {robustness: 0.1}}
  MiLD-P, b = 0: {rule: mild-p, settings: {robustness: 0}}
  Cox: cox
  OWL: owl
output: ../out/paper

name: idle
task: rnaseq
data:
  - source: ./source.py
    grid: {setting: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]}
methods:
  - use: ./method.py
    grid: {variant: [0, 1, 2, 3, 4]}
criteria:
  - use: ./criterion.py
    grid: {power: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}

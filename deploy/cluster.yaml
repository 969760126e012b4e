# Three workers on this machine, which answer only your user, and may read the whole checkout:
#     tercet cluster run deploy/cluster.yaml
workers:
  - name: w1
    control: tcp://127.0.0.1:7101
    shuffle: tcp://127.0.0.1:7201
    roots: [..]
  - name: w2
    control: tcp://127.0.0.1:7102
    shuffle: tcp://127.0.0.1:7202
    roots: [..]
  - name: w3
    control: tcp://127.0.0.1:7103
    shuffle: tcp://127.0.0.1:7203
    roots: [..]

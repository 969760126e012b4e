heartbeat_timeout: 1m30s
insecure: false
coordinator: {public_key: ['0000000000000000000000000000000000000001'], secret_key_file: c}
workers:
  - name: a
    control: tcp://db-1.example:7101
    shuffle: 'tcp://[::1]:7201'
    listen: 0.0.0.0
    roles: [fragment, reducer]
    roots: [/srv, data]
    tables: {Sensors: [s-*.csv, /old.csv], "caf\u00e9": x}
    public_key: '0000000000000000000000000000000000000002'
    secret_key_file: /run/a

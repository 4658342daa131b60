version: 1
store: events
model: own.onnx
clips: {max_gb: 0.5, max_days: 7}
sources:
  roof:
    url: rtsps://admin:${CAMERA_PASSWORD}@192.0.2.20/main
    sky: north
    sensor: thermal
    sound: false
    verify_tls: false
    masks:
      - [[0, 0.8], [1, 1]]
      - [[0, 0], [0.2, 0], [0, 0.2]]
    thresholds: {drone: 0.7}
  mast: {url: "mic:hw:1,0", sky: north}
  recorder: {url: ., rate: 5000, time_zone: Europe/Oslo, silent_s: 60}
  gate: /dev/video0
alerts:
  labels: [drone, bird]
  faults: false
  cool_down_s: 10
  notify: [https://example.org/hooks/sky]
  mqtt:
    host: 192.0.2.10
    port: 8884
    username: sky
    password: ${CAMERA_PASSWORD}
    tls: true
    topic: sites/north
    discovery: ha

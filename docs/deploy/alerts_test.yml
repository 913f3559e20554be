# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: an incident is one alert as its findings change, and does not hide another pool
    interval: 1m
    input_series:
      - series: stormtop_incident{job="stormtop",instance="gpu1:9858",pool="chat",incident="chat-1",severity="critical"}
        values: 1 1 1 0 stale
      - series: stormtop_verdict{job="stormtop",instance="gpu1:9858",pool="chat",verdict="retry-storm"}
        values: 1 stale
      - series: stormtop_verdict{job="stormtop",instance="gpu1:9858",pool="chat",verdict="metastable-loop"}
        values: _ 1 1 stale
      - series: stormtop_verdict{job="stormtop",instance="gpu1:9858",pool="chat",verdict="healthy"}
        values: _ _ _ 1
      - series: stormtop_incident{job="stormtop",instance="gpu1:9858",pool="code",incident="code-1",severity="critical"}
        values: 1 stale
      - series: stormtop_verdict{job="stormtop",instance="gpu1:9858",pool="code",verdict="down"}
        values: 1 stale
      - series: stormtop_finding_engine{job="stormtop",instance="gpu1:9858",pool="code",finding="down",engine="code-2"}
        values: 1 stale
      - series: stormtop_finding_engine{job="stormtop",instance="gpu1:9858",pool="code",finding="down",engine="code-1"}
        values: 1 stale
    alert_rule_test:
      - eval_time: 0m
        alertname: StormtopCritical
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, incident: chat-1, severity: critical}
            exp_annotations:
              summary: "chat: retry-storm"
              description: "Evidence and remedies are at http://gpu1:9858/status"
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: code, incident: code-1, severity: critical}
            exp_annotations:
              summary: "code: down on code-1, code-2"
              description: "Evidence and remedies are at http://gpu1:9858/status"
      - eval_time: 2m
        alertname: StormtopCritical
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, incident: chat-1, severity: critical}
            exp_annotations:
              summary: "chat: metastable-loop"
              description: "Evidence and remedies are at http://gpu1:9858/status"
      - eval_time: 3m
        alertname: StormtopCritical
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, incident: chat-1, severity: critical}
            exp_annotations:
              summary: "chat: healthy"
              description: "Evidence and remedies are at http://gpu1:9858/status"
      - {eval_time: 4m, alertname: StormtopCritical, exp_alerts: []}

  - name: a warning must last
    interval: 1m
    input_series:
      - series: stormtop_incident{job="stormtop",instance="gpu1:9858",pool="chat",incident="chat-1",severity="warning"}
        values: 1x3
      - series: stormtop_verdict{job="stormtop",instance="gpu1:9858",pool="chat",verdict="overload"}
        values: 1x3
    alert_rule_test:
      - {eval_time: 2m, alertname: StormtopWarning, exp_alerts: []}
      - eval_time: 3m
        alertname: StormtopWarning
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, incident: chat-1, severity: warning}
            exp_annotations:
              summary: "chat: overload"
              description: "Evidence and remedies are at http://gpu1:9858/status"
      - {eval_time: 3m, alertname: StormtopCritical, exp_alerts: []}

  - name: a brief restart is reported
    interval: 1m
    input_series:
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="restarted",severity="info",confidence="confirmed"}
        values: 1 stale
      - series: stormtop_finding_engine{job="stormtop",instance="gpu1:9858",pool="chat",finding="restarted",engine="chat-3"}
        values: 1 stale
    alert_rule_test:
      - eval_time: 3m
        alertname: StormtopEngineRestarted
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, finding: restarted, severity: warning}
            exp_annotations:
              summary: "chat had a restart on chat-3"
      - {eval_time: 7m, alertname: StormtopEngineRestarted, exp_alerts: []}

  - name: an unknown verdict, and then a dead exporter
    interval: 1m
    input_series:
      - series: stormtop_status{job="stormtop",instance="gpu1:9858"}
        values: 3x6 0 stale
      - series: up{job="stormtop",instance="gpu1:9858"}
        values: 1x7 0x10
    alert_rule_test:
      - {eval_time: 4m, alertname: StormtopBlind, exp_alerts: []}
      - eval_time: 6m
        alertname: StormtopBlind
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", severity: warning}
            exp_annotations:
              summary: "stormtop at gpu1:9858 cannot tell how the engines are"
              description: "If it is running, http://gpu1:9858/status says what it is missing."
      - {eval_time: 7m, alertname: StormtopBlind, exp_alerts: []}
      - eval_time: 14m
        alertname: StormtopBlind
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", severity: warning}
            exp_annotations:
              summary: "stormtop at gpu1:9858 cannot tell how the engines are"
              description: "If it is running, http://gpu1:9858/status says what it is missing."

  - name: a diagnosis that stops advancing
    interval: 1m
    input_series:
      - series: stormtop_status{job="stormtop",instance="gpu1:9858"}
        values: 0x20
      - series: stormtop_snapshot_timestamp_seconds{job="stormtop",instance="gpu1:9858"}
        values: 0+60x10 600x10
    alert_rule_test:
      - {eval_time: 10m, alertname: StormtopBlind, exp_alerts: []}
      - eval_time: 19m
        alertname: StormtopBlind
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", severity: warning}
            exp_annotations:
              summary: "stormtop at gpu1:9858 cannot tell how the engines are"
              description: "If it is running, http://gpu1:9858/status says what it is missing."

  - name: a recording that cannot be written
    interval: 1m
    input_series:
      - series: stormtop_recording_up{job="stormtop",instance="gpu1:9858"}
        values: 1 0 1 0x5
    alert_rule_test:
      - {eval_time: 4m, alertname: StormtopNotRecording, exp_alerts: []}
      - eval_time: 5m
        alertname: StormtopNotRecording
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", severity: warning}
            exp_annotations:
              summary: "stormtop at gpu1:9858 cannot write its recording"
              description: "An incident now could not be replayed. Its log says why; the disk may be full."

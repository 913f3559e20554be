# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a loop pages once, and does not hide another pool
    interval: 1m
    input_series:
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="metastable-loop",severity="critical",confidence="confirmed"}
        values: 1x4 stale
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="retry-storm",severity="critical",confidence="confirmed"}
        values: 1x4 stale
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="late-work",severity="warning",confidence="likely"}
        values: 1x4 stale
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="code",finding="down",severity="critical",confidence="confirmed"}
        values: 1x4 stale
      - series: stormtop_finding_engine{job="stormtop",instance="gpu1:9858",pool="chat",finding="metastable-loop",engine="chat-7"}
        values: 1x4 stale
      - series: stormtop_finding_engine{job="stormtop",instance="gpu1:9858",pool="code",finding="down",engine="code-2"}
        values: 1x4 stale
      - series: stormtop_finding_engine{job="stormtop",instance="gpu1:9858",pool="code",finding="down",engine="code-1"}
        values: 1x4 stale
    alert_rule_test:
      - eval_time: 4m
        alertname: StormtopRetryLoop
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, finding: metastable-loop, severity: critical}
            exp_annotations:
              summary: "chat is in a metastable retry loop on chat-7"
              description: "Retries alone keep the engine overloaded, and waiting is not fixing it. Cut retries or cap concurrency. The settings are at http://gpu1:9858/status"
      - eval_time: 4m
        alertname: StormtopCritical
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: code, finding: down, severity: critical}
            exp_annotations:
              summary: "code: down on code-1, code-2"
              description: "Evidence and remedies are at http://gpu1:9858/status"
      - {eval_time: 4m, alertname: StormtopWarning, exp_alerts: []}
      - {eval_time: 5m, alertname: StormtopRetryLoop, exp_alerts: []}
      - {eval_time: 5m, alertname: StormtopCritical, exp_alerts: []}

  - name: a warning must last, whatever its confidence
    interval: 1m
    input_series:
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="overload",severity="warning",confidence="likely"}
        values: 1 1 stale
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="overload",severity="warning",confidence="confirmed"}
        values: _ _ 1 1
      - series: stormtop_finding{job="stormtop",instance="gpu1:9858",pool="chat",finding="saturated",severity="info",confidence="confirmed"}
        values: 1x3
    alert_rule_test:
      - {eval_time: 1m, alertname: StormtopWarning, exp_alerts: []}
      - eval_time: 2m
        alertname: StormtopWarning
        exp_alerts:
          - exp_labels: {job: stormtop, instance: "gpu1:9858", pool: chat, finding: overload, severity: warning}
            exp_annotations:
              summary: "chat: overload"
              description: "Evidence and remedies are at http://gpu1:9858/status"
      - {eval_time: 2m, alertname: StormtopCritical, exp_alerts: []}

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

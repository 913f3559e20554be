# Prometheus alert rules for `stormtop serve`. They assume the job name "stormtop".
#
# An alert is an incident, so it pages once however its findings change. Those
# and the engines are in the summary, since a new label would page again.
groups:
  - name: stormtop
    rules:
      # The gauge is 0 for a minute or so after the pool is well, so a relapse is the same alert.
      - alert: StormtopCritical
        expr: stormtop_incident{severity="critical"}
        annotations:
          summary: >-
            {{ $labels.pool }}:
            {{- range printf "stormtop_verdict{instance=%q,pool=%q}" $labels.instance $labels.pool | query }} {{ . | label "verdict" }}
            {{- range $i, $e := printf "stormtop_finding_engine{instance=%q,pool=%q,finding=%q}" $labels.instance $labels.pool (. | label "verdict") | query | sortByLabel "engine" }}
            {{- if lt $i 5 }}{{ if $i }},{{ else }} on{{ end }} {{ $e | label "engine" }}{{ else if eq $i 5 }} and more{{ end }}
            {{- end }}{{ end }}
          description: "Evidence and remedies are at http://{{ $labels.instance }}/status"

      - alert: StormtopWarning
        expr: stormtop_incident{severity="warning"}
        for: 3m
        annotations:
          summary: >-
            {{ $labels.pool }}:
            {{- range printf "stormtop_verdict{instance=%q,pool=%q}" $labels.instance $labels.pool | query }} {{ . | label "verdict" }}
            {{- range $i, $e := printf "stormtop_finding_engine{instance=%q,pool=%q,finding=%q}" $labels.instance $labels.pool (. | label "verdict") | query | sortByLabel "engine" }}
            {{- if lt $i 5 }}{{ if $i }},{{ else }} on{{ end }} {{ $e | label "engine" }}{{ else if eq $i 5 }} and more{{ end }}
            {{- end }}{{ end }}
          description: "Evidence and remedies are at http://{{ $labels.instance }}/status"

      # The finding is brief, so it cannot wait out a `for`.
      - alert: StormtopEngineRestarted
        expr: max without (confidence) (max_over_time(stormtop_finding{finding="restarted"}[5m]))
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.pool }} had a restart
            {{- range $i, $e := printf "max_over_time(stormtop_finding_engine{instance=%q,pool=%q,finding=%q}[5m])" $labels.instance $labels.pool $labels.finding | query | sortByLabel "engine" }}
            {{- if lt $i 5 }}{{ if $i }},{{ else }} on{{ end }} {{ $e | label "engine" }}{{ else if eq $i 5 }} and more{{ end }}
            {{- end }}

      - alert: StormtopNotRecording
        expr: stormtop_recording_up == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "stormtop at {{ $labels.instance }} cannot write its recording"
          description: "An incident now could not be replayed. Its log says why; the disk may be full."

      # Silence from the rules above means nothing while this one fires.
      - alert: StormtopBlind
        expr: |
          stormtop_status == 3
            or time() - stormtop_snapshot_timestamp_seconds > 120
            or up{job="stormtop"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "stormtop at {{ $labels.instance }} cannot tell how the engines are"
          description: "If it is running, http://{{ $labels.instance }}/status says what it is missing."

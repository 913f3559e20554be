# Prometheus alert rules for `stormtop serve`. They assume the job name "stormtop".
#
# A finding has already held for a while when stormtop raises it, so critical
# rules add no delay. `without (confidence)` keeps one alert going when a
# finding goes from likely to confirmed. For the same reason the engines are
# named in the summary: as labels, they would page again whenever they changed.
groups:
  - name: stormtop
    rules:
      - alert: StormtopRetryLoop
        expr: max without (confidence) (stormtop_finding{finding="metastable-loop"})
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.pool }} is in a metastable retry loop
            {{- range $i, $e := printf "stormtop_finding_engine{instance=%q,pool=%q,finding=%q}" $labels.instance $labels.pool $labels.finding | query | sortByLabel "engine" }}
            {{- if lt $i 5 }}{{ if $i }},{{ else }} on{{ end }} {{ $e | label "engine" }}{{ else if eq $i 5 }} and more{{ end }}
            {{- end }}
          description: >-
            Retries alone keep the engine overloaded, and waiting is not fixing it.
            Cut retries or cap concurrency. The settings are at http://{{ $labels.instance }}/status

      # The loop explains the storm and the overload beneath it, so it pages alone.
      - alert: StormtopCritical
        expr: |
          max without (confidence) (stormtop_finding{severity="critical"})
            unless ignoring (finding, severity, confidence) stormtop_finding{finding="metastable-loop"}
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.pool }}: {{ $labels.finding }}
            {{- range $i, $e := printf "stormtop_finding_engine{instance=%q,pool=%q,finding=%q}" $labels.instance $labels.pool $labels.finding | query | sortByLabel "engine" }}
            {{- if lt $i 5 }}{{ if $i }},{{ else }} on{{ end }} {{ $e | label "engine" }}{{ else if eq $i 5 }} and more{{ end }}
            {{- end }}
          description: "Evidence and remedies are at http://{{ $labels.instance }}/status"

      - alert: StormtopWarning
        expr: |
          max without (confidence) (stormtop_finding{severity="warning"})
            unless ignoring (finding, severity, confidence) stormtop_finding{severity="critical"}
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.pool }}: {{ $labels.finding }}
            {{- range $i, $e := printf "stormtop_finding_engine{instance=%q,pool=%q,finding=%q}" $labels.instance $labels.pool $labels.finding | query | sortByLabel "engine" }}
            {{- if lt $i 5 }}{{ if $i }},{{ else }} on{{ end }} {{ $e | label "engine" }}{{ else if eq $i 5 }} and more{{ end }}
            {{- end }}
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

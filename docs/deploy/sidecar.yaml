# stormtop beside vLLM in one pod. No image is published: build one with the
# Dockerfile in this folder and put its name below.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vllm
spec:
  selector:
    matchLabels: {app: vllm}
  template:
    metadata:
      labels: {app: vllm}
    spec:
      containers:
        - name: vllm
          image: vllm/vllm-openai
          args: [--model, Qwen/Qwen3-8B, --max-num-seqs, "64"]
          ports:
            - {name: http, containerPort: 8000}
          resources:
            limits: {nvidia.com/gpu: 1}

        # It has no readiness probe, which could take the engine out of service.
        # The GPU belongs to the other container; add dcgm-exporter's address to see it.
        - name: stormtop
          image: stormtop:latest
          imagePullPolicy: IfNotPresent
          args: [serve, "localhost:8000", --listen, ":9858", --no-gpu, --slots, "64"]
          ports:
            - {name: stormtop, containerPort: 9858}
          resources:
            requests: {cpu: 20m, memory: 48Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
# For the Prometheus Operator. The relabelling gives the job the name that alerts.yml expects.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: stormtop
spec:
  selector:
    matchLabels: {app: vllm}
  podMetricsEndpoints:
    - port: stormtop
      interval: 15s
      relabelings:
        - {targetLabel: job, replacement: stormtop}

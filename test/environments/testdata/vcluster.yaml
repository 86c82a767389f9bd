# Stands in for the vcluster chart. Its pod's port leads to whatever the test serves.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  annotations: {chart: {{ .Chart.Version | quote }}}
spec:
  replicas: 1
  selector:
    matchLabels: &labels {app: vcluster, release: {{ .Release.Name }}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata:
      labels: *labels
      annotations: {test.garret.io/forward-to: {{ .Values.address | quote }}}
    spec:
      nodeName: {{ .Values.node }}
      containers: [{name: syncer, image: none, ports: [{containerPort: 8443}]}]
{{- if .Values.clusterRole }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vc-{{ .Release.Name }}}
{{- end }}

# Copies the Secret "database" of each labelled namespace, in every cluster, to Vault.
apiVersion: external-secrets.io/v1alpha1
kind: ClusterPushSecret
metadata:
  name: database
spec:
  namespaceSelectors:
    - matchLabels:
        example.com/push: database
  pushSecretSpec:
    deletionPolicy: Delete
    secretStoreRefs:
      - kind: ClusterSecretStore
        name: company-vault
    selector:
      secret:
        name: database
    template:
      data:
        url: "postgres://{{ .user }}:{{ .password | urlquery }}@db/app"
    data:
      - match:
          secretKey: url
          remoteRef:
            remoteKey: "{{ .cluster }}/{{ .namespace }}/database"
            property: url

# The token lies in the Secret vault-token of the namespace secret-stores in the cluster east.
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: company-vault
  labels:
    garret.io/cluster: east
spec:
  provider:
    vault:
      server: https://vault.example.com
      path: secret
      auth:
        tokenSecretRef:
          namespace: secret-stores
          name: vault-token
          key: token

# Loft v1's way to grant a cluster. Garret stores it so that old manifests still
# apply, and does nothing with it: write a ClusterAccess instead.
apiVersion: management.loft.sh/v1
kind: ClusterAccountTemplate
metadata:
  name: two-spaces
spec:
  clusterSelector:
    matchLabels:
      region: eu-north
  accountTemplate:
    spec:
      space:
        limit: 2

# Stored encrypted. The namespace is only a name: nothing has to create it.
apiVersion: management.loft.sh/v1
kind: SharedSecret
metadata:
  name: geocoder
  namespace: loft
spec:
  displayName: Geocoder account
  owner:
    team: search
  data:
    token: cmVwbGFjZS1tZQ== # "replace-me" in base64
  access:
    - verbs: [get]
      teams: [search]

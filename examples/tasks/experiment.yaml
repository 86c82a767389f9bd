# A space for the team "search", from the template in manifests/catalog.yaml, with
# its app installed. Create it in the server's own context, as a member of the team:
#
#   kubectl create -f examples/tasks/experiment.yaml
#   garret task logs make-ranking-trial --follow
apiVersion: management.loft.sh/v1
kind: Task
metadata:
  name: make-ranking-trial
spec:
  displayName: A space for the ranking trial
  target:
    cluster:
      cluster: staging
  task:
    spaceCreation:
      metadata:
        name: ranking-trial
        labels:
          stage: trial
        annotations:
          loft.sh/space-template: experiment
      owner:
        team: search
      # Answers for the template's apps.
      apps:
        - name: cache
          parameters: |
            cache:
              megabytes: 128
  # The whole team may follow it.
  access:
    - verbs: [get]
      subresources: ["*"]
      teams: [search]

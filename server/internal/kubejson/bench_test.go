package kubejson_test

import (
	"strconv"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
)

// teamYAML is a stored Team of about 1 KB as JSON.
const teamYAML = `
metadata:
  name: payments
  uid: 6f1c2a34-9d0b-4c57-8e21-3b7a5d90c1ef
  resourceVersion: "48213"
  generation: 3
  creationTimestamp: 2025-03-04T05:06:07Z
  labels: {app.kubernetes.io/part-of: checkout, cost-center: "4711", tier: gold}
  annotations: {example.com/owner: payments@example.com, example.com/runbook: "https://example.com/runbooks/payments"}
  managedFields:
  - manager: kubectl-create
    operation: Update
    apiVersion: management.loft.sh/v1
    time: 2025-03-04T05:06:07Z
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata": {"f:labels": {".": {}, "f:tier": {}}}, "f:spec": {"f:access": {}, "f:groups": {}, "f:users": {}}}
spec:
  displayName: Payments
  description: Runs the services that take, settle and refund payments for every shop.
  users: [ada, grace, edsger, barbara, donald]
  groups: [payments-dev, payments-oncall]
  access:
  - {verbs: [get, update], subresources: ["*"], users: [ada, grace]}
  - {verbs: [get], teams: [platform, security]}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func BenchmarkTeam(b *testing.B) {
	var team managementv1.Team
	must(kubejson.Unmarshal(must(kubejson.YAMLDocuments([]byte(teamYAML)))[0], &team))
	ours, theirs := kubejson.Marshal(&team), must(protojson.Marshal(&team))
	for _, bench := range []struct {
		name string
		run  func()
	}{
		{"Marshal/kubejson", func() { kubejson.Marshal(&team) }},
		{"Marshal/protojson", func() { must(protojson.Marshal(&team)) }},
		{"Unmarshal/kubejson", func() { must(kubejson.Unmarshal(ours, new(managementv1.Team))) }},
		{"Unmarshal/protojson", func() { must(0, protojson.Unmarshal(theirs, new(managementv1.Team))) }},
		{"ToYAML", func() { must(kubejson.ToYAML(ours)) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(ours)))
			for b.Loop() {
				bench.run()
			}
		})
	}
}

// The throughput should not fall with the number of keys.
func BenchmarkWideYAML(b *testing.B) {
	for _, keys := range []int{1000, 100_000} {
		b.Run(strconv.Itoa(keys), func(b *testing.B) {
			yaml := wideYAML(keys)
			b.ReportAllocs()
			b.SetBytes(int64(len(yaml)))
			for b.Loop() {
				must(kubejson.YAMLDocuments(yaml))
			}
		})
	}
}

package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// storedKinds gives each kind one field of its own, with a value in JSON.
var storedKinds = []storedKind{
	{"App", "", "spec.parameters", `[{"variable":"size","type":"number","min":0}]`},
	{"Cluster", "", "spec.config", `{"secretName":"east","secretNamespace":"fleet","key":"config"}`},
	{"ClusterAccess", "", "spec.localClusterAccessTemplate.spec.quota.hard", `{"limits.memory":"16Gi"}`},
	{"ClusterAccountTemplate", "", "spec.owns", `[{"apiVersion":"v1","kind":"ConfigMap","data":{"a":"b"}}]`},
	{"ClusterRoleTemplate", "", "spec.localClusterRoleTemplate.spec.clusterRoleTemplate.rules", `[{"verbs":["get"],"nonResourceURLs":["/metrics"]}]`},
	{"SharedSecret", "vault", "spec.data", `{"token":"AP8Q"}`},
	{"SpaceConstraint", "", "spec.localSpaceConstraintTemplate.spec.sync", `true`},
	{"SpaceTemplate", "", "spec.template.apps", `[{"name":"not-yet-made"}]`},
	{"Team", "", "spec.users", `["ada","bo"]`},
	{"User", "", "spec.groups", `["staff"]`},
	{"VirtualClusterTemplate", "", "spec.template.helmRelease.values", `"sync:\n  nodes: true\n"`},
}

type storedKind struct{ name, namespace, field, value string }

func (k storedKind) manifest(name string) object {
	manifest := garrettest.Manifest(k.name, name).With("metadata.labels.set", "verbs").With(k.field, json.RawMessage(k.value))
	if k.namespace != "" {
		return manifest.With("metadata.namespace", k.namespace)
	}
	return manifest
}

func (k storedKind) wantValue(t *testing.T, got object) {
	t.Helper()
	var want any
	must(t, json.Unmarshal([]byte(k.value), &want))
	if diff := cmp.Diff(want, got.At(k.field)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", k.field, diff)
	}
}

func TestEveryVerbOverREST(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	for _, kind := range storedKinds {
		t.Run(kind.name, func(t *testing.T) {
			one := kind.manifest("one")
			selected := pathOf(one) + "?labelSelector=set=verbs"
			watch := admin.Watch(t, selected)

			wantFields(t, create(t, admin, one), "kind", kind.name, "metadata.generation", "1")
			kind.wantValue(t, watch.Want(t, "ADDED", "one"))
			kind.wantValue(t, admin.Get(t, urlOf(one)).Object(t))
			wantFields(t, admin.Put(t, urlOf(one), one.With("metadata.labels.by", "put")).Object(t), "metadata.labels.by", "put")
			for i, patch := range []patch{
				{mergePatch, `{"metadata":{"labels":{"by":"0"}}}`},
				{jsonPatch, `[{"op":"replace","path":"/metadata/labels/by","value":"1"}]`},
				{strategicPatch, `{"metadata":{"labels":{"by":"2"}}}`},
			} {
				wantFields(t, admin.Patch(t, urlOf(one), patch.kind, patch.body).Object(t), "metadata.labels.by", fmt.Sprint(i))
			}
			apply(t, admin, "applier&force=true", one.With("metadata.labels.by", "apply")).Want(t, http.StatusOK)
			apply(t, admin, "applier", kind.manifest("two")).Want(t, http.StatusCreated)

			list := admin.Get(t, selected).Object(t)
			wantNames(t, list.Names(), "one", "two")
			wantFields(t, list, "kind", kind.name+"List", "items.0.metadata.labels.by", "apply")
			kind.wantValue(t, list.Objects("items")[0])

			admin.Delete(t, urlOf(one)).Want(t, http.StatusOK)
			admin.Get(t, urlOf(one)).Want(t, http.StatusNotFound)
			admin.Delete(t, selected).Want(t, http.StatusOK)
			wantNames(t, admin.Get(t, selected).Object(t).Names())
			for _, name := range []string{"one", "two"} {
				event := watch.Next(t)
				for event.Type != "DELETED" {
					event = watch.Next(t)
				}
				wantFields(t, event.Object, "metadata.name", name)
			}
		})
	}
}

func TestEveryVerbOverGRPC(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	conn := admin.Conn(t)
	methods := servedMethods(t, conn)
	for _, kind := range storedKinds {
		t.Run(kind.name, func(t *testing.T) {
			one := kind.manifest("one")
			service, plural := "/garret.management.v1."+kind.name+"Service/", pluralOf(kind.name)
			start := func(name string, request object) *call {
				method := methods[service+name]
				if method == nil {
					t.Fatalf("%s serves no %s", service, name)
				}
				return startCall(t, conn, method, request.With("namespace", kind.namespace))
			}
			body := strings.ToLower(kind.name[:1]) + kind.name[1:]
			named, selected := object{"name": "one"}, object{"labelSelector": "set=verbs"}
			watch := start("Watch"+plural, selected)

			created := start("Create"+kind.name, object{body: one}).next(t)
			kind.wantValue(t, created)
			wantFields(t, watch.next(t), "type", "ADDED", "object.metadata.uid", created.Text("metadata.uid"))
			kind.wantValue(t, start("Get"+kind.name, named).next(t))
			kind.wantValue(t, admin.Get(t, urlOf(one)).Object(t))

			updated := start("Update"+kind.name, object{body: one.With("metadata.labels.by", "update")}).next(t)
			wantFields(t, updated, "metadata.labels.by", "update")
			patch := object{"contentType": mergePatch, "data": []byte(`{"metadata":{"labels":{"by":"patch"}}}`)}
			wantFields(t, start("Patch"+kind.name, named.With("patch", patch)).next(t), "metadata.labels.by", "patch")

			create(t, admin, kind.manifest("two"))
			wantNames(t, start("List"+plural, selected).next(t).Names(), "one", "two")
			wantFields(t, start("Delete"+kind.name, named).next(t), "status.status", "Success")
			_, err := start("Get"+kind.name, named).recv()
			wantCode(t, err, codes.NotFound)
			wantFields(t, start("Delete"+plural, selected).next(t), "status", "Success")
			wantNames(t, start("List"+plural, selected).next(t).Names())
			for _, name := range []string{"one", "two"} {
				event := watch.next(t)
				for event.Text("type") != "DELETED" {
					event = watch.next(t)
				}
				wantFields(t, event, "object.metadata.name", name)
			}
		})
	}
}

// call is a gRPC call of any method, whose messages are written and read as protobuf's JSON.
type call struct {
	stream grpc.ClientStream
	method protoreflect.MethodDescriptor
}

// startCall sends those fields of the request that the method has.
func startCall(t *testing.T, conn *grpc.ClientConn, method protoreflect.MethodDescriptor, request object) *call {
	t.Helper()
	text, err := json.Marshal(request)
	must(t, err)
	message := dynamicpb.NewMessage(method.Input())
	must(t, (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, message))
	stream, err := conn.NewStream(garrettest.Context(t), &grpc.StreamDesc{ServerStreams: method.IsStreamingServer()}, fullName(method))
	must(t, err)
	_ = stream.SendMsg(message) // RecvMsg has the outcome
	return &call{stream, method}
}

func (c *call) recv() (answer object, err error) {
	message := dynamicpb.NewMessage(c.method.Output())
	if err := c.stream.RecvMsg(message); err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(protojson.Format(message)), &answer)
	return answer, err
}

func (c *call) next(t *testing.T) object {
	t.Helper()
	answer, err := c.recv()
	if err != nil {
		t.Fatalf("%s: %v", c.method.Name(), err)
	}
	return answer
}

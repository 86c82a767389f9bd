package garrettest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// Rule returns a role's rule for the management group. Verbs and resources are
// separated by spaces.
func Rule(verbs, resources string, names ...string) Object {
	rule := Object{"apiGroups": []string{"management.loft.sh"}, "verbs": strings.Fields(verbs), "resources": strings.Fields(resources)}
	if len(names) > 0 {
		rule["resourceNames"] = names
	}
	return rule
}

// RoleTemplate is the path of a role's rules, aggregationRule and metadata.
const RoleTemplate = "spec.localClusterRoleTemplate.spec.clusterRoleTemplate"

// Role returns the manifest of a management role.
func Role(name string, rules ...Object) Object {
	return Manifest("ClusterRoleTemplate", name).With("spec.management", true).With(RoleTemplate+".rules", rules)
}

// User returns the manifest of a user who holds roles.
func User(name string, roles ...string) Object {
	return Manifest("User", name).With("spec.username", name).With("spec.clusterRoles", RoleRefs(roles...))
}

// Team returns the manifest of a team that holds roles.
func Team(name string, roles ...string) Object {
	return Manifest("Team", name).With("spec.clusterRoles", RoleRefs(roles...))
}

// RoleRefs returns a value for spec.clusterRoles.
func RoleRefs(roles ...string) []Object {
	refs := make([]Object, len(roles))
	for i, role := range roles {
		refs[i] = Object{"name": role}
	}
	return refs
}

// Collection returns the path of a management object's collection.
func (o Object) Collection() string {
	plural := strings.ToLower(o.Text("kind")) + "s"
	if strings.HasSuffix(plural, "ss") {
		plural = strings.TrimSuffix(plural, "s") + "es"
	}
	if namespace := o.Text("metadata.namespace"); namespace != "" {
		return "namespaces/" + namespace + "/" + plural
	}
	return plural
}

// Path returns the path of a management object.
func (o Object) Path() string { return o.Collection() + "/" + o.Name() }

// Create stores a management object and returns the answer.
func (c *Client) Create(t testing.TB, o Object) Object {
	t.Helper()
	return c.Post(t, o.Collection(), o).Want(t, http.StatusCreated).Object(t)
}

// KeyFor makes a key for a "user" or a "team", and returns a client that sends it by the same door.
func (c *Client) KeyFor(t testing.TB, userOrTeam, name string) *Client {
	t.Helper()
	key := Manifest("OwnedAccessKey", "").With("metadata.generateName", name+"-").With("spec."+userOrTeam, name)
	with := *c
	with.token, with.header = c.Create(t, key).Text("spec.key"), nil
	return &with
}

// Enrol creates a user or a team, and returns a client with a key of theirs.
func (c *Client) Enrol(t testing.TB, userOrTeam Object) *Client {
	t.Helper()
	c.Create(t, userOrTeam)
	return c.KeyFor(t, strings.ToLower(userOrTeam.Text("kind")), userOrTeam.Name())
}

// Token returns the client's bearer token.
func (c *Client) Token() string { return c.token }

// A Door is a way into the server.
type Door string

// The doors. Their names can be part of an object's name.
const (
	REST Door = "rest"
	GRPC Door = "grpc"
)

// EachDoor runs a test once for each door, in parallel.
func EachDoor(t *testing.T, test func(*testing.T, Door)) {
	t.Helper()
	for _, door := range []Door{REST, GRPC} {
		t.Run(string(door), func(t *testing.T) {
			t.Parallel()
			test(t, door)
		})
	}
}

// Through returns a client that uses a door. For [GRPC], each request becomes a
// call of the method that has its route, with its headers as metadata, and the
// answer is put in REST's form. Objects lose their managedFields on the way.
func (c *Client) Through(t testing.TB, door Door) *Client {
	t.Helper()
	if door == REST {
		with := *c
		with.transport = c.endpoint.Transport()
		return &with
	}
	return c.WithTransport(t, func(transport *http.Transport) {
		HTTP1(transport)
		transport.RegisterProtocol("https", grpcDoor{c.endpoint.As("").Conn(t)})
	})
}

type route struct {
	httpMethod string
	path       *regexp.Regexp
	body       protoreflect.Name
	method     protoreflect.MethodDescriptor
}

var routes = sync.OnceValue(func() (routes []route) {
	variables := strings.NewReplacer("{", "(?P<", "}", ">[^/]+)")
	for file := range protoregistry.GlobalFiles.RangeFiles {
		if !strings.HasPrefix(file.Path(), "garret/") {
			continue
		}
		for s := range file.Services().Len() {
			for m := range file.Services().Get(s).Methods().Len() {
				method := file.Services().Get(s).Methods().Get(m)
				first, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
				for _, rule := range append([]*annotations.HttpRule{first}, first.GetAdditionalBindings()...) {
					for httpMethod, path := range map[string]string{
						http.MethodGet: rule.GetGet(), http.MethodPost: rule.GetPost(), http.MethodPut: rule.GetPut(),
						http.MethodPatch: rule.GetPatch(), http.MethodDelete: rule.GetDelete(),
					} {
						if path != "" {
							pattern := regexp.MustCompile("^" + variables.Replace(path) + "$")
							routes = append(routes, route{httpMethod, pattern, protoreflect.Name(rule.GetBody()), method})
						}
					}
				}
			}
		}
	}
	return routes
})

type grpcDoor struct{ conn *grpc.ClientConn }

func (d grpcDoor) RoundTrip(request *http.Request) (*http.Response, error) {
	method, message, err := translate(request)
	if err != nil {
		return nil, fmt.Errorf("%s %s over gRPC: %w", request.Method, request.URL.Path, err)
	}
	sent := metadata.MD{}
	for name, values := range request.Header {
		sent.Append(name, values...)
	}
	name := fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name())
	stream, err := d.conn.NewStream(metadata.NewOutgoingContext(request.Context(), sent),
		&grpc.StreamDesc{ServerStreams: method.IsStreamingServer()}, name, grpc.WaitForReady(true))
	if err != nil {
		return nil, err
	}
	if err := stream.SendMsg(message); err != nil {
		return nil, err
	}
	header, err := stream.Header()
	if err != nil {
		return nil, err
	}
	answer := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Request: request}
	if method.IsStreamingServer() && header != nil {
		answer.Body = relay(stream, method.Output())
		return answer, nil
	}

	var reply proto.Message = dynamicpb.NewMessage(method.Output())
	if err := stream.RecvMsg(reply); err != nil {
		refusal := statusIn(err)
		if refusal == nil {
			return nil, err
		}
		reply, answer.StatusCode = refusal, int(refusal.GetCode())
	} else if strings.HasPrefix(string(method.Name()), "Create") {
		answer.StatusCode = http.StatusCreated
	}
	for name, values := range metadata.Join(header, stream.Trailer()) {
		answer.Header[http.CanonicalHeaderKey(name)] = values
	}
	body, err := json.Marshal(objectOf(reply))
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return answer, err
}

// translate finds the method and the message that say what a REST request says.
func translate(request *http.Request) (protoreflect.MethodDescriptor, proto.Message, error) {
	path, query := request.URL.Path, request.URL.Query()
	if query.Has("watch") {
		path = strings.Replace(path, "/v1/", "/v1/watch/", 1)
	}
	for _, route := range routes() {
		values := route.path.FindStringSubmatch(path)
		if values == nil || route.httpMethod != request.Method {
			continue
		}
		for i, variable := range route.path.SubexpNames()[1:] {
			query.Set(variable, values[i+1])
		}
		input, err := protoregistry.GlobalTypes.FindMessageByName(route.method.Input().FullName())
		if err != nil {
			return nil, nil, err
		}
		message := input.New()
		body := message
		if field := message.Descriptor().Fields().ByName(route.body); field != nil {
			body = message.Mutable(field).Message()
		}
		if err := fill(body.Interface(), request); err != nil {
			return nil, nil, err
		}
		return route.method, message.Interface(), runtime.PopulateQueryParameters(message.Interface(), query, utilities.NewDoubleArray(nil))
	}
	return nil, nil, errors.New("no method has this route")
}

func fill(message proto.Message, request *http.Request) error {
	body, err := io.ReadAll(request.Body)
	if err != nil || len(body) == 0 {
		return err
	}
	if patch, ok := message.(*httpbody.HttpBody); ok {
		patch.ContentType, patch.Data = request.Header.Get("Content-Type"), body
		return nil
	}
	var object Object
	if err := json.Unmarshal(body, &object); err != nil {
		return err
	}
	delete(object, "apiVersion")
	delete(object, "kind")
	dropManagedFields(object)
	if body, err = json.Marshal(object); err != nil {
		return err
	}
	return protojson.Unmarshal(body, message)
}

// relay writes a stream's events as a REST watch would.
func relay(stream grpc.ClientStream, event protoreflect.MessageDescriptor) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		var err error
		for events := json.NewEncoder(writer); err == nil; {
			message := dynamicpb.NewMessage(event)
			if err = stream.RecvMsg(message); err == nil {
				err = events.Encode(objectOf(message))
			} else if refusal := statusIn(err); refusal != nil {
				err = events.Encode(Event{Type: "ERROR", Object: objectOf(refusal)})
				break
			}
		}
		writer.CloseWithError(err)
	}()
	return reader
}

func statusIn(err error) *commonv1.Status {
	for _, detail := range status.Convert(err).Details() {
		if found, ok := detail.(*commonv1.Status); ok {
			return found
		}
	}
	return nil
}

func objectOf(message proto.Message) (object Object) {
	if err := json.Unmarshal([]byte(protojson.Format(message)), &object); err != nil {
		panic(err)
	}
	descriptor := message.ProtoReflect().Descriptor()
	if descriptor.Fields().ByName("metadata") != nil {
		object["kind"] = string(descriptor.Name())
	}
	if resource, _ := proto.GetExtension(descriptor.Options(), commonv1.E_Resource).(*commonv1.Resource); resource != nil {
		object["apiVersion"] = resource.GetGroup() + "/v1"
	}
	if _, ok := message.(*commonv1.Status); ok {
		object["kind"] = "Status"
	}
	dropManagedFields(object)
	return object
}

// dropManagedFields removes the one field of most objects that protojson spells differently.
func dropManagedFields(object Object) {
	meta, _ := object["metadata"].(map[string]any)
	delete(meta, "managedFields")
}

package schema

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// Object is a message of some kind.
type Object interface {
	proto.Message
	GetMetadata() *commonv1.ObjectMeta
}

// Body returns the object that a request of the method carries, or nil.
func (m *Method) Body(request proto.Message) Object {
	if len(m.Routes) == 0 {
		return nil
	}
	field, message := m.Routes[0].Body, request.ProtoReflect()
	if field == nil || !message.Has(field) {
		return nil
	}
	object, _ := message.Get(field).Message().Interface().(Object)
	return object
}

// IsNamed reports whether the method is about one object that exists.
func (m *Method) IsNamed() bool {
	return m.Kind != nil && len(m.Routes) > 0 && strings.Contains(m.Routes[0].Path, "{name}")
}

// Address returns the namespace and the name that a request is about. Over
// gRPC, a request that carries an object may leave them to that object.
func (m *Method) Address(request proto.Message) (namespace, name string) {
	if named, ok := request.(interface{ GetName() string }); ok {
		name = named.GetName()
	}
	if placed, ok := request.(interface{ GetNamespace() string }); ok {
		namespace = placed.GetNamespace()
	}
	if object := m.Body(request); object != nil {
		namespace = cmp.Or(namespace, object.GetMetadata().GetNamespace())
		if m.Subresource == "" {
			name = cmp.Or(name, object.GetMetadata().GetName())
		}
	}
	if m.Kind == nil || !m.Kind.GetNamespaced() {
		namespace = ""
	}
	return namespace, name
}

// InCluster reports whether the method is about a kind that belongs to connected clusters.
func (m *Method) InCluster() bool { return m.Kind != nil && m.Kind.GetInCluster() }

// Cluster is like [Method.Address], for the cluster.
func (m *Method) Cluster(request proto.Message) (cluster string) {
	if !m.InCluster() {
		return ""
	}
	if placed, ok := request.(interface{ GetCluster() string }); ok {
		cluster = placed.GetCluster()
	}
	if object := m.Body(request); object != nil {
		cluster = cmp.Or(cluster, object.GetMetadata().GetClusterName())
	}
	return cluster
}

package resource

import (
	"cmp"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/schema"
)

// Address says which object of a kind is meant. A kind ignores the parts that it has no use for.
type Address struct{ Cluster, Namespace, Name string }

// AddressOf returns the address in an object's metadata.
func AddressOf(meta *commonv1.ObjectMeta) Address {
	return Address{meta.GetClusterName(), meta.GetNamespace(), meta.GetName()}
}

// SecretNamed returns the name and the namespace of the SharedSecret that a reference, which may be nil, points at.
func SecretNamed(reference *commonv1.SecretRef) *commonv1.ObjectMeta {
	return &commonv1.ObjectMeta{Namespace: cmp.Or(reference.GetSecretNamespace(), "loft"), Name: reference.GetSecretName()}
}

// CredentialTerm finds the objects that take a credential of Garret's own from a SharedSecret.
func CredentialTerm(secret *commonv1.ObjectMeta) string {
	return "credential:" + secret.GetNamespace() + "/" + secret.GetName()
}

type addressing interface {
	GetCluster() string
	GetNamespace() string
	GetName() string
}

func addressIn(request addressing) Address {
	return Address{request.GetCluster(), request.GetNamespace(), request.GetName()}
}

func (k *Kind) key(address Address) string {
	key := address.Name
	if k.GetNamespaced() {
		key = address.Namespace + "/" + key
	}
	if k.GetInCluster() {
		key = address.Cluster + "/" + key
	}
	return key
}

func (k *Kind) requireCluster(cluster string) error {
	if k.GetInCluster() && cluster == "" {
		return apierror.BadRequest("%s belong to a cluster; name it in the request", k.GroupResource())
	}
	return nil
}

// place makes an object agree with as much of an address as its request has.
func (k *Kind) place(object schema.Object, asked Address) error {
	meta := metaOf(object)
	if asked.Name != "" && asked.Name != meta.GetName() {
		return apierror.BadRequest("the object's name %q is not the name %q in the request", meta.GetName(), asked.Name)
	}
	if err := agree("namespace", k.GetNamespaced(), &meta.Namespace, asked.Namespace); err != nil {
		return err
	}
	return agree("cluster", k.GetInCluster(), &meta.ClusterName, asked.Cluster)
}

func agree(part string, used bool, own *string, asked string) error {
	switch {
	case !used:
		*own = ""
	case *own == "":
		*own = asked
	case asked != "" && asked != *own:
		return apierror.BadRequest("the object's %s %q is not the %s %q in the request", part, *own, part, asked)
	}
	return nil
}

package identity

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authn"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// password is what a user has set, stored under the user's UID.
type password struct {
	Hash string `json:"hash"`
	// Supersedes is the digest of what spec.passwordRef led to at the time. Once
	// that changes it is the password again, so the later of the two holds.
	Supersedes string `json:"supersedes"`
}

// hashOf returns the hash of a user's password, or "" if the user is nil or has none.
func (f *Feature) hashOf(user *v1.User) string {
	referred := f.referredHash(user)
	if set := f.passwords.Get(user.GetMetadata().GetUid()); set != nil && (referred == "" || set.Supersedes == authn.Hash(referred)) {
		return set.Hash
	}
	return referred
}

func (f *Feature) storePassword(ctx context.Context, user *v1.User, hash string) error {
	return f.passwords.Change(ctx, user.GetMetadata().GetUid(), func(*password) *password {
		return &password{Hash: hash, Supersedes: authn.Hash(f.referredHash(user))}
	})
}

func (f *Feature) forgetPassword(ctx context.Context, uid string) error {
	return f.passwords.Change(ctx, uid, func(*password) *password { return nil })
}

// referredSecret names the SharedSecret of a user's passwordRef.
func referredSecret(user *v1.User) *commonv1.ObjectMeta {
	return resource.SecretNamed(user.GetSpec().GetPasswordRef())
}

func (f *Feature) secrets() *resource.Kind {
	return f.engine.Kind(schema.KindOf((*v1.SharedSecret)(nil).ProtoReflect().Descriptor()).GroupResource())
}

func (f *Feature) referredHash(user *v1.User) string {
	named := referredSecret(user)
	secret := f.secrets().Lookup(named.GetNamespace(), named.GetName())
	if secret == nil || secret.Deleting() {
		return ""
	}
	return hashIn(resource.As[*v1.SharedSecret](secret), user)
}

func hashIn(secret *v1.SharedSecret, user *v1.User) string {
	return strings.TrimSpace(string(secret.GetSpec().GetData()[cmp.Or(user.GetSpec().GetPasswordRef().GetKey(), "password")]))
}

func passwordRefTerms(object *resource.Object) []string {
	if user := resource.As[*v1.User](object); user.GetSpec().GetPasswordRef().GetSecretName() != "" {
		return []string{resource.CredentialTerm(referredSecret(user))}
	}
	return nil
}

// admitPasswordRef keeps a passwordRef from testing guesses against a secret that its author may not read.
func (f *Feature) admitPasswordRef(caller *authz.Caller, old, next *v1.User) error {
	named := referredSecret(next)
	if caller == nil || named.GetName() == "" || proto.Equal(old.GetSpec().GetPasswordRef(), next.GetSpec().GetPasswordRef()) {
		return nil
	}
	action := authz.ActionOn(schema.VerbGet, f.secrets(), named)
	return caller.Require(action, f.Directory.Target(action))
}

// AdmitSecret treats writing a SharedSecret that a passwordRef names as setting that password.
func (f *Feature) AdmitSecret(ctx context.Context, old, next *v1.SharedSecret, _ *resource.Write) error {
	if next == nil || old != nil && maps.EqualFunc(old.GetSpec().GetData(), next.GetSpec().GetData(), bytes.Equal) {
		return nil
	}
	for object := range f.Directory.Users.Find(resource.CredentialTerm(next.GetMetadata())) {
		user := resource.As[*v1.User](object)
		hash := hashIn(next, user)
		if hash == hashIn(old, user) {
			continue
		}
		if err := authz.CallerOf(ctx).CoverPassword(f.Directory.Suppose(user)); err != nil {
			return err
		}
		if hash != "" && !isArgon2id(hash) && !isSHA256(hash) {
			rpc.CallOf(ctx).Warn(fmt.Sprintf("user %q cannot sign in with this: a passwordRef needs the password's SHA-256 in hex, or an argon2id hash", object.Meta().GetName()))
		}
	}
	return nil
}

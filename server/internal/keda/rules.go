package keda

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/stores"
)

const (
	maxEntries = 100

	methodToken, methodKubernetes = "token", "kubernetes"
	ownerWorkload                 = "workload"
	providerNone, providerAzure   = "none", "azure-workload"
	providerAWS, providerEKS      = "aws", "aws-eks"
)

var vaultPath = field.NewPath("spec", "hashiCorpVault")

// keepToken fills in the token that nobody could read back, but never for another address.
func keepToken(old, next *authentication) {
	was, vault := old.GetSpec().GetHashiCorpVault(), next.GetSpec().GetHashiCorpVault()
	if omitsToken(old, next) && was.GetAddress() == vault.GetAddress() {
		vault.Credential = cmp.Or(vault.GetCredential(), &kedav1.VaultCredential{})
		vault.Credential.Token = was.GetCredential().GetToken()
	}
}

func omitsToken(old, next *authentication) bool {
	vault := next.GetSpec().GetHashiCorpVault()
	return vault.GetAuthentication() == methodToken && vault.GetCredential().GetToken() == "" &&
		old.GetSpec().GetHashiCorpVault().GetCredential().GetToken() != ""
}

func (f *feature) admit(_ context.Context, old, next *authentication, write *resource.Write) error {
	if omitsToken(old, next) {
		return resource.Invalid(next, field.Required(vaultPath.Child("credential", "token"), "the stored token is not sent to another address; give one with the new address"))
	}
	was, is := old.GetMetadata(), next.GetMetadata()
	added := slices.DeleteFunc(destinationsOf(is), func(name string) bool { return slices.Contains(destinationsOf(was), name) })
	for _, name := range added {
		if !f.Fleet.Connected(name) { // whoever connected one of that name would get the values
			return resource.Invalid(next, field.Invalid(annotationsPath.Key(annotationDeliverTo), name, "no such cluster is connected"))
		}
	}
	if namespaceOf(was) == namespaceOf(is) && len(added) == 0 {
		stores.KeepAuthor(write)
	}
	return nil
}

func validateAuthentication(object *authentication) field.ErrorList {
	spec := object.GetSpec()
	if count := len(entriesOf(spec)); count > maxEntries {
		return field.ErrorList{field.TooMany(field.NewPath("spec"), count, maxEntries)}
	}
	return slices.Concat(validateAnnotations(object.GetMetadata()), validatePodIdentity(spec.GetPodIdentity()), validateVault(spec.GetHashiCorpVault()))
}

// validatePodIdentity has KEDA's rules, which are only for the identity at the top.
func validatePodIdentity(identity *kedav1.PodIdentity) (faults field.ErrorList) {
	at := field.NewPath("spec", "podIdentity")
	switch identity.GetProvider() {
	case providerAWS:
		if identity.GetRoleArn() != "" && identity.GetIdentityOwner() == ownerWorkload {
			faults = append(faults, field.Forbidden(at.Child("roleArn"), `cannot be set when identityOwner is "workload"`))
		}
	case providerAzure:
		if identity.IdentityId != nil && identity.GetIdentityId() == "" {
			faults = append(faults, field.Invalid(at.Child("identityId"), "", "must not be empty; leave it out instead"))
		}
		switch {
		case identity.GetIdentityTenantId() != "":
		case identity.GetIdentityAuthorityHost() != "":
			faults = append(faults, field.Required(at.Child("identityTenantId"), "identityAuthorityHost needs it"))
		case identity.IdentityTenantId != nil:
			faults = append(faults, field.Invalid(at.Child("identityTenantId"), "", "must not be empty; leave it out instead"))
		}
	}
	return faults
}

func validateVault(vault *kedav1.HashiCorpVault) (faults field.ErrorList) {
	if credential := vault.GetCredential(); vault.GetAuthentication() == methodKubernetes && credential.GetServiceAccountName() == "" {
		if credential.GetServiceAccount() != "" {
			faults = append(faults, field.Forbidden(vaultPath.Child("credential", "serviceAccount"), "Garret sends none of its own files; name a ServiceAccount in serviceAccountName"))
		} else {
			faults = append(faults, field.Required(vaultPath.Child("credential", "serviceAccountName"), "Garret never logs in with a token of its own"))
		}
	}
	for i, secret := range vault.GetSecrets() {
		// Vault puts its namespace before the path.
		if strings.Contains(strings.ToLower(path.Join("/", vault.GetNamespace(), secret.GetPath()))+"/", "/auth/token/") {
			faults = append(faults, field.Forbidden(vaultPath.Child("secrets").Index(i).Child("path"), "auth/token/ would give away the token that Garret uses"))
		}
	}
	return faults
}

package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

const maxAWSValue = 64 << 10

// A name cannot be an ARN, which would get round the store's prefix.
var awsSecretName = shapeOf(`[\w/+=.@-]+`, 512)

// awsSecret is one name in Secrets Manager.
type awsSecret struct {
	client *secretsmanager.Client
	name   string
	held   *secretsmanager.DescribeSecretOutput // nil if the name is free
}

type awsValue struct {
	bytes    []byte
	asString bool
}

// Push implements [Store].
func (a *AWS) Push(ctx context.Context, entry Entry) (Outcome, error) {
	options, err := parseMetadata(entry.Metadata)
	if err != nil {
		return 0, fmt.Errorf("metadata: %w", err)
	}
	value, err := entry.value()
	if err != nil {
		return 0, err
	}
	if (entry.Property != "" || options.SecretPushFormat == "string") && !utf8.Valid(value) {
		return 0, errNotText
	}
	return a.change(ctx, entry, func(secret awsSecret) (Outcome, error) { return secret.push(ctx, entry, value, options) })
}

func (s awsSecret) push(ctx context.Context, entry Entry, value []byte, options metadata) (Outcome, error) {
	deleted := s.held != nil && s.held.DeletedDate != nil
	live := s.held != nil && !deleted
	ours := s.tags()[ownerKey] == entry.mark()
	switch {
	case live && entry.IfNotExists && entry.Property == "":
		return Skipped, nil
	case s.held != nil && !ours && (deleted || !entry.IfNotExists):
		return 0, &CollisionError{RemoteKey: entry.RemoteKey, Foreign: s.tags()[ownerKey] == "", Recoverable: deleted}
	}
	var current awsValue
	var err error
	if live {
		if current, err = s.read(ctx); err != nil {
			return 0, err
		}
		if entry.IfNotExists && hasPath(current.bytes, entry.Property) {
			return Skipped, nil
		}
		if err := entry.mayChange(s.tags()[ownerKey]); err != nil {
			return 0, err
		}
	}
	if entry.Property != "" {
		if value, err = withPath(current.bytes, entry.Property, string(value)); err != nil {
			return 0, err
		}
	}
	if len(value) == 0 || len(value) > maxAWSValue {
		return 0, fmt.Errorf("a value in AWS Secrets Manager has 1 to %d bytes, and this one has %d", maxAWSValue, len(value))
	}
	return s.store(ctx, entry, current, awsValue{value, options.SecretPushFormat == "string"}, options)
}

func (s awsSecret) store(ctx context.Context, entry Entry, current, wanted awsValue, options metadata) (Outcome, error) {
	policy, err := options.ResourcePolicy.read(ctx, entry)
	if err != nil {
		return 0, err
	}
	if s.held == nil {
		text, binary := wanted.fields()
		// The SDK makes up a request token, so of two who race to create a name only one succeeds.
		_, err := s.client.CreateSecret(ctx, &secretsmanager.CreateSecretInput{
			Name: &s.name, SecretString: text, SecretBinary: binary,
			Tags:        tagList(merged(options.Tags, map[string]string{managerKey: manager, ownerKey: entry.mark()})),
			Description: optional(options.Description), KmsKeyId: optional(options.KMSKeyID), AddReplicaRegions: replicasIn(options.ReplicationLocations),
		})
		if err == nil {
			_, err = s.setPolicy(ctx, policy)
		}
		return Written, awsError(err)
	}
	if s.held.DeletedDate != nil {
		if _, err := s.client.RestoreSecret(ctx, &secretsmanager.RestoreSecretInput{SecretId: s.held.ARN}); err != nil {
			return 0, awsError(err)
		}
	}
	changed, err := s.configure(ctx, options, policy)
	switch {
	case err != nil:
		return 0, awsError(err)
	case wanted.asString != current.asString || !bytes.Equal(wanted.bytes, current.bytes):
		return Written, s.write(ctx, wanted)
	case changed:
		return Written, nil
	}
	return Unchanged, nil
}

// Delete implements [Store].
func (a *AWS) Delete(ctx context.Context, entry Entry) error {
	_, err := a.change(ctx, entry, func(s awsSecret) (Outcome, error) {
		if s.tags()[ownerKey] != entry.mark() || s.held.DeletedDate != nil {
			return Skipped, nil
		}
		if entry.Property != "" {
			current, err := s.read(ctx)
			if err != nil || !hasPath(current.bytes, entry.Property) {
				return Unchanged, err
			}
			if current.bytes, err = withoutPath(current.bytes, entry.Property); err != nil {
				return 0, err
			}
			if current.bytes != nil {
				return Written, s.write(ctx, current)
			}
		}
		// AWS refuses to delete a secret that has replicas.
		if _, err := s.setReplicas(ctx, nil); err != nil {
			return 0, awsError(err)
		}
		_, err := s.client.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{
			SecretId: s.held.ARN, ForceDeleteWithoutRecovery: optional(a.config.ForceDelete), RecoveryWindowInDays: optional(a.config.RecoveryWindowDays),
		})
		return Written, awsError(err)
	})
	return err
}

func (a *AWS) change(ctx context.Context, entry Entry, decide func(awsSecret) (Outcome, error)) (Outcome, error) {
	name := a.config.Prefix + entry.RemoteKey
	if !awsSecretName.fits(name) {
		return 0, fmt.Errorf("%q is not a name for AWS Secrets Manager, which allows up to 512 letters, digits and /_+=.@-", name)
	}
	done, err := a.settings.Pool.takeTurn(ctx, a.config.Region+" "+a.config.AccessKeyID+" "+name)
	if err != nil {
		return 0, err
	}
	defer done()
	session, release := a.session()
	defer release()
	return settle(func() (Outcome, error) {
		held, err := session.secrets.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &name})
		if err = awsError(err); err != nil && !errors.Is(err, ErrNotFound) {
			return 0, err
		}
		return decide(awsSecret{session.secrets, name, held})
	})
}

// read returns no bytes for a secret that has no version.
func (s awsSecret) read(ctx context.Context) (awsValue, error) {
	got, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: s.held.ARN})
	switch err = awsError(err); {
	case errors.Is(err, ErrNotFound):
		return awsValue{}, nil
	case err != nil:
		return awsValue{}, err
	case got.SecretString != nil:
		return awsValue{[]byte(*got.SecretString), true}, nil
	}
	return awsValue{bytes: got.SecretBinary}, nil
}

// write goes by ARN, which a later secret of the same name does not share.
func (s awsSecret) write(ctx context.Context, value awsValue) error {
	text, binary := value.fields()
	_, err := s.client.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: s.held.ARN, SecretString: text, SecretBinary: binary})
	return awsError(err)
}

func (v awsValue) fields() (text *string, binary []byte) {
	if v.asString {
		return aws.String(string(v.bytes)), nil
	}
	return nil, v.bytes
}

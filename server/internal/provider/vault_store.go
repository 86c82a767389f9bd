package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"unicode/utf8"
)

// Push implements [Store].
func (v *Vault) Push(ctx context.Context, entry Entry) (Outcome, error) {
	fields, err := vaultFields(entry)
	if err != nil {
		return 0, err
	}
	if _, taken := fields[kvV1Marks]; taken && v.config.KVv1 {
		return 0, fmt.Errorf("the field %q is where KV version 1 keeps a value's owner; choose another name", kvV1Marks)
	}
	return v.change(ctx, entry, func(key kvKey, held kvValue) (Outcome, error) {
		_, hasProperty := held.fields[entry.Property]
		switch {
		case entry.IfNotExists && held.fields != nil && (entry.Property == "" || hasProperty):
			return Skipped, nil
		case !held.exists:
			return Written, key.create(ctx, fields, held, entry.mark())
		}
		if err := entry.mayChange(held.marks[ownerKey]); err != nil {
			return 0, err
		}
		wanted := map[string]any{}
		if entry.Property != "" {
			maps.Copy(wanted, held.fields)
		}
		maps.Copy(wanted, fields)
		if held.fields != nil && key.same(wanted, held.fields) {
			return Unchanged, nil
		}
		return Written, key.write(ctx, wanted, held)
	})
}

// Delete implements [Store]. With the last property, every version goes.
func (v *Vault) Delete(ctx context.Context, entry Entry) error {
	_, err := v.change(ctx, entry, func(key kvKey, held kvValue) (Outcome, error) {
		if held.marks[ownerKey] != entry.mark() {
			return Skipped, nil
		}
		_, hasProperty := held.fields[entry.Property]
		delete(held.fields, entry.Property)
		switch {
		case entry.Property == "" || len(held.fields) == 0:
			return Written, key.destroy(ctx)
		case hasProperty:
			return Written, key.write(ctx, held.fields, held)
		}
		return Unchanged, nil
	})
	return err
}

func (v *Vault) change(ctx context.Context, entry Entry, decide func(kvKey, kvValue) (Outcome, error)) (Outcome, error) {
	key, err := v.locate(entry.RemoteKey)
	if err != nil {
		return 0, err
	}
	done, err := v.pool.takeTurn(ctx, v.config.Server+" "+v.config.Namespace+" "+key.data)
	if err != nil {
		return 0, err
	}
	defer done()
	return settle(func() (Outcome, error) {
		held, err := key.read(ctx)
		if err != nil {
			return 0, err
		}
		return decide(key, held)
	})
}

// vaultFields returns the fields that an entry sets.
func vaultFields(entry Entry) (fields map[string]any, err error) {
	value, err := entry.value()
	switch {
	case err != nil:
		return nil, err
	case !utf8.Valid(value):
		return nil, errNotText
	case entry.Property != "":
		return map[string]any{entry.Property: string(value)}, nil
	case !decodeJSON(value, &fields) || fields == nil:
		return nil, errors.New("without a property, a value for Vault must be a JSON object; set remoteRef.property")
	}
	return fields, nil
}

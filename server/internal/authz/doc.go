// Package authz decides what a caller may do. Requests, lists, watches, access
// reviews and who-can all ask the one function, [Directory.Decide].
//
// Permissions only add up. They come from management roles, from the owner and
// the access rules of an object, and from being oneself. A key's scope then
// narrows them.
//
// Every grant is to a group. A user holds loft:user:NAME and a member of a team
// holds loft:team:NAME, so one mechanism serves members by name, members by
// group, teams within teams, and grants to everybody.
//
// The [Directory] follows the view under its lock, so [Rights] are never older
// than the objects that a request reads.
package authz

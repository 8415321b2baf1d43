// Package sql embeds the schema migrations, one folder per engine. A released migration is never
// edited, and a new one only adds, so that the previous release keeps running beside it.
package sql

import "embed"

//go:embed mysql/*.sql sqlite/*.sql
var Migrations embed.FS

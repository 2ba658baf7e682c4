// Package bench measures urltrack beside its peers. It is a module of its own,
// so that the peers stay out of the library's go.mod.
package bench

// Package admin calls the routes that only durafs's own commands need, and that the public package client leaves out.
//
// [Of] and [In] lead there from a client and from one of its trees. Each file but admin.go has the routes of one area.
package admin

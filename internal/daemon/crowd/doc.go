// Package crowd bounds the connections and the requests of an HTTP server, and still lets a health check through.
//
// A request needs one of a [Listener]'s seats. There are more connections than seats, so some connections always have
// none: they are idle, slow with their header, or waiting for a seat. When a new client finds no room, the one that
// has been so for longest makes way. A health check needs no seat.
//
// listener.go has the connections, and seats.go the requests.
package crowd

package gyre

// #include "bridge.h"
import "C"

import (
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"unsafe"
)

// resolve turns "host:port" into addresses. It blocks while it looks a name up.
func resolve(ctx context.Context, address, defaultHost string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if host == "" {
		host = defaultHost
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return nil, err
	}
	ips, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	var addresses []netip.AddrPort
	for _, found := range ips {
		ip, _ := netip.AddrFromSlice(found.IP)
		addresses = append(addresses, netip.AddrPortFrom(ip.Unmap().WithZone(found.Zone), uint16(port)))
	}
	return addresses, err
}

// A sockaddr has room for an address of either family.
type sockaddr C.struct_sockaddr_in6

func (s *sockaddr) generic() *C.struct_sockaddr {
	return (*C.struct_sockaddr)(unsafe.Pointer(s))
}

func (s *sockaddr) set(address netip.AddrPort) C.int {
	ip, port := C.CString(address.Addr().String()), C.int(address.Port())
	defer C.free(unsafe.Pointer(ip))
	if address.Addr().Is4() {
		return C.uv_ip4_addr(ip, port, (*C.struct_sockaddr_in)(unsafe.Pointer(s)))
	}
	return C.uv_ip6_addr(ip, port, (*C.struct_sockaddr_in6)(s))
}

func (s *sockaddr) get() netip.AddrPort {
	port := binary.BigEndian.Uint16((*[2]byte)(unsafe.Pointer(&s.sin6_port))[:]) // Both families have it here.
	if s.sin6_family == C.AF_INET {
		ip := &(*C.struct_sockaddr_in)(unsafe.Pointer(s)).sin_addr
		return netip.AddrPortFrom(netip.AddrFrom4(*(*[4]byte)(unsafe.Pointer(ip))), port)
	}
	return netip.AddrPortFrom(netip.AddrFrom16(*(*[16]byte)(unsafe.Pointer(&s.sin6_addr))).Unmap(), port)
}

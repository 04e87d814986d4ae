#pragma once

// One program may hold files built with exceptions and files built without. The linker keeps one
// copy of an inline function, and a copy built without exceptions runs no destructor when one
// passes through it. So functions that call a user's policy, format or handler get a symbol for
// each mode. Types keep one name, so that they can still be passed between such files.
// The cloud clients have one copy for both modes, so a transport or a token source must not throw.
//
// ROSTER_DETAIL_PER_MODE goes on member functions. g++ ignores it on other function templates, so
// those go in the inline namespace ROSTER_DETAIL_MODE.
#ifdef __cpp_exceptions
#define ROSTER_DETAIL_PER_MODE
#define ROSTER_DETAIL_MODE with_exceptions
#else
#define ROSTER_DETAIL_PER_MODE [[gnu::abi_tag("without_exceptions")]]
#define ROSTER_DETAIL_MODE without_exceptions
#endif

#include <troupe/messages.hpp>
#include <troupe/troupe.hpp>

#include <caf/all.hpp>
#include <doctest/doctest.h>

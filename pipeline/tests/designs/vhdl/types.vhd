library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

package types is
  subtype byte is std_logic_vector(7 downto 0);
  type bytes is array (natural range <>) of byte;
  type colour is (red, green, blue, black, white);
  type pair is record
    Low   : std_logic_vector(0 to 2);
    Count : integer range -4 to 3;
    Hue   : colour;
    Words : bytes(1 to 2);
  end record;
  type pairs is array (natural range <>) of pair;
end;

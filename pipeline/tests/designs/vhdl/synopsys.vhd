library ieee;
use ieee.std_logic_1164.all;
use ieee.std_logic_arith.all;
use ieee.std_logic_unsigned.all;
use ieee.std_logic_misc.all;

entity Synopsys is
  generic (Step : integer := 1);
  port (A, B : in std_logic_vector(7 downto 0); Q : out std_logic_vector(31 downto 0));
end;

architecture rtl of Synopsys is
begin
  Q(7 downto 0) <= A + B + Step;
  Q(15 downto 8) <= conv_std_logic_vector(conv_integer(A(3 downto 0)) + 3, 8) when A < B or A(3 downto 0) = 16 else B - '1';
  Q(23 downto 16) <= sxt(A(3 downto 0), 7) & xor_reduce(B);
  Q(31 downto 24) <= shl(A, B(1 downto 0)) when signed(A) > signed(B) else 5 - signed(B);

  -- pragma translate_off
  process begin assert Step > -100 report "no" severity failure; wait; end process;
  -- pragma translate_on
end;

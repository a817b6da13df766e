library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.types.all;

entity operators is
  port (a, b : in byte; q : out bytes(0 to 39));
end;

architecture rtl of operators is
  signal ua, ub, ud : unsigned(7 downto 0) := x"01";
  signal sa, sb, sd : signed(7 downto 0) := x"01";
  signal n          : natural range 0 to 15;
  signal half       : natural range 0 to 7;
  signal i          : integer range -128 to 127;
  signal carry      : std_logic_vector(8 downto 0);

  function flag(condition : boolean) return std_logic is
  begin
    if condition then return '1'; end if;
    return '0';
  end;

  function ones(v : byte) return byte is
    variable count : unsigned(7 downto 0) := x"00";
  begin
    for k in v'range loop
      next when v(k) = '0';
      count := count + 1;
      exit when count = 5;
    end loop;
    return byte(count);
  end;
begin
  ua <= unsigned(a);
  ub <= unsigned(b);
  ud <= unsigned(b or x"02");
  sa <= signed(a);
  sb <= signed(b);
  sd <= resize(sb(4 downto 2) & "10", 8);
  n  <= to_integer(ub(3 downto 0));
  half <= to_integer(ub(3 downto 1));
  i  <= to_integer(sa);

  q(0)  <= byte(ua + ub - 3);
  q(1)  <= byte(resize(shift_right(ua * ub, 8), 8));
  q(2)  <= byte(resize(shift_right(sa * sb, 8), 8));
  q(3)  <= byte(ua / ud);
  q(4)  <= byte(ua mod ud);
  q(5)  <= byte(sa / sd);
  q(6)  <= byte(sa rem sd);
  q(7)  <= byte(sa mod sd);
  q(8)  <= byte(abs sa);
  q(9)  <= byte(-sa);
  q(10) <= byte(shift_left(ua, n));
  q(11) <= byte(shift_right(ua, n));
  q(12) <= byte(shift_right(sa, n));
  q(13) <= byte(rotate_left(ua, n));
  q(14) <= "000" & std_logic_vector(rotate_right(ua(4 downto 0), n));
  q(15) <= flag(ua < ub) & flag(ua <= ub) & flag(ua > ub) & flag(ua >= ub)
           & flag(sa < sb) & flag(sa <= sb) & flag(sa > sb) & flag(sa >= sb);
  q(16) <= byte(minimum(sa, sb));
  q(17) <= byte(maximum(ua, ub) xor unsigned(maximum(sa, sb)));
  q(18) <= byte(to_signed(i - n, 8));
  q(19) <= byte(to_signed(i mod 8 - 4, 8));
  q(20) <= (and a(2 downto 0)) & (or a(2 downto 0)) & (xor a) & (nand b(1 downto 0))
           & (nor b(1 downto 0)) & (xnor b) & (a(0) nand b(0)) & (a(1) nor b(1));
  q(21) <= flag(a(1 downto 0) = "1-") & flag(a(1 downto 0) /= "X0") & flag(a(0) = 'U')
           & flag(std_match(a(2 downto 0), "1-0")) & (a(2 downto 0) ?= "-11")
           & flag(a(2 downto 0) < b(3 downto 1)) & flag(ua > 300) & flag(sa < -5);
  q(22) <= ones(a);
  q(23) <= byte(resize(resize(sa, 4), 8));
  q(24) <= byte(ua sll n - 8);
  q(25) <= byte(ua(3 downto 0) + ub);
  q(26) <= byte(sa(3 downto 0) - sb);
  q(27) <= (a xnor b) xor byte(ua sra half) xor byte(ua(3 downto 0) * (n + 9));
  with a(2 downto 0) select q(28) <= b when "001" | "100", not b when "010", x"5a" when others;
  q(29) <= a when b(0) = '1' else not a when b(1) = '1' else x"c3";
  q(30) <= "00000" & a(n mod 4 + 2 downto n mod 4);
  q(31) <= (0 => a(half), 3 | 4 => b(0), others => '1');
  q(32) <= byte(to_unsigned(2 ** (half), 8));
  q(33) <= byte(to_signed(1 - i, 8));
  q(34) <= byte(ua - n) xor ("0000" & (ua(2 downto 0) ?= "1-0") & (a(0) ?= '-')
           & (ua(2 downto 0) ?< n) & (ua(2 downto 0) ?/= ub(3 downto 0)));
  q(35) <= to_stdlogicvector(to_bitvector(a) nor to_bitvector(b));
  q(36) <= flag(ua = n) & flag(sa = i) & flag(i < n) & flag(ub(2 downto 0) >= n)
           & flag((a(0) = '1') nand (b(0) = '1')) & flag((a(1) = '1') nor (b(1) = '1'))
           & flag(sa(2 downto 0) < i) & flag(16 = ua(3 downto 0));

  -- A vector that feeds itself is no loop.
  carry(0) <= '0';
  ripple : for k in 0 to 7 generate
    carry(k + 1) <= (a(k) and b(k)) or (carry(k) and (a(k) xor b(k)));
  end generate;
  q(37) <= carry(8 downto 1);

  choose : process (all)
  begin
    q(38) <= x"11";
    case n is
      when 0 to 3 => q(38)(3 downto 0) <= a(3 downto 0);
      when 7 | 9  => q(38) <= b;
      when 15     => null;
      when others => q(38)(7) <= '1';
    end case;
  end process;
  q(39) <= byte(3 - sa) xor byte(n - ua);
end;

from drivers import receive, send


async def multiply(dut, a, b):
    await send(dut, a.packed, b.packed)
    return {"q": await receive(dut)}

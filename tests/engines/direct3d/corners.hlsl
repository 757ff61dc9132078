float4 main(uint id : SV_VertexID) : SV_Position
{
    float corner = id;
    return float4(corner * (corner - 1) * 2 - 1, corner * (2 - corner) * 4 - 1, 0, 1);
}
